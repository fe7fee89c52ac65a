/** Each feature's part in a score. Internal. */
@Internal
@NullMarked
package dev.freshet.policy.reasons;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
