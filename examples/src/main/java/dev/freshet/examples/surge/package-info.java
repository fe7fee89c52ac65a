/** Ride requests over available drivers. */
@NullMarked
package dev.freshet.examples.surge;

import org.jspecify.annotations.NullMarked;
