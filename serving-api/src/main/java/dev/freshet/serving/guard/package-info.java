/** Who may call an instance, and how much it takes on at once. */
@Internal
@NullMarked
package dev.freshet.serving.guard;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
