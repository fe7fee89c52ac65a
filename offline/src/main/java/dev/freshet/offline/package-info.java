/** Reading users' files of events, and sorting them. Internal. */
@Internal
@NullMarked
package dev.freshet.offline;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
