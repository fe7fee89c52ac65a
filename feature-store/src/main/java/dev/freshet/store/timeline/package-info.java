/** Timelines of events, and the one function that reads features from them. Internal. */
@Internal
@NullMarked
package dev.freshet.store.timeline;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
