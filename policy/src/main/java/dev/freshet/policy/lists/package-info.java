/** Block and allow lists, with their history. Internal. */
@Internal
@NullMarked
package dev.freshet.policy.lists;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
