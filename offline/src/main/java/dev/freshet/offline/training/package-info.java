/** Training sets. Internal. */
@Internal
@NullMarked
package dev.freshet.offline.training;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
