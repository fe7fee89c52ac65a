/** Every change to the policies and the lists, and what held when. Internal. */
@Internal
@NullMarked
package dev.freshet.policy.history;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
