/** Timelines of events, and the one function that reads features from them. Internal. */
@NullMarked
package dev.freshet.store.timeline;

import org.jspecify.annotations.NullMarked;
