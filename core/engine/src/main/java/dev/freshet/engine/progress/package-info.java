/**
 * How a stage learns what may still come: the entries of the progress log, and the frontiers that follow from them.
 * Internal.
 */
@Internal
@NullMarked
package dev.freshet.engine.progress;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
