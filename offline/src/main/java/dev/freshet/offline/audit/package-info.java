/** Comparing logged features with what the events give now. Internal. */
@Internal
@NullMarked
package dev.freshet.offline.audit;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
