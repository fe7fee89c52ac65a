/** How far each source partition has come, and what follows for waiting lookups and for pruning. Internal. */
@Internal
@NullMarked
package dev.freshet.pipeline.time;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
