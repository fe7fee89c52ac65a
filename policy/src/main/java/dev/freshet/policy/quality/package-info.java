/** How well decisions agree with labels, kept as tallies by day. Internal. */
@Internal
@NullMarked
package dev.freshet.policy.quality;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
