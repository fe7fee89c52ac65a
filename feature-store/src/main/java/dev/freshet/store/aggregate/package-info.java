/** Aggregates over the rows of a timeline. Internal. */
@NullMarked
package dev.freshet.store.aggregate;

import org.jspecify.annotations.NullMarked;
