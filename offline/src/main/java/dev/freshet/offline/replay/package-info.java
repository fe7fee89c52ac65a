/** Features at past events and instants, from files or topics and without a running pipeline. Internal. */
@Internal
@NullMarked
package dev.freshet.offline.replay;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
