/** What the console and the metrics show. */
@Internal
@NullMarked
package dev.freshet.serving.monitor;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
