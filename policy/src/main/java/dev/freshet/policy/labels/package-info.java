/** What became of an event, as it is learned later. Internal. */
@Internal
@NullMarked
package dev.freshet.policy.labels;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
