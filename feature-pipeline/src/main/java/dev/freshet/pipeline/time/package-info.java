/** How far each source partition has come, and what follows for waiting lookups and for pruning. Internal. */
@NullMarked
package dev.freshet.pipeline.time;

import org.jspecify.annotations.NullMarked;
