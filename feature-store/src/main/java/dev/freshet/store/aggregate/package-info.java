/** Aggregates over the rows of a timeline. Internal. */
@Internal
@NullMarked
package dev.freshet.store.aggregate;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
