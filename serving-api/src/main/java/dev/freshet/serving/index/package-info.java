/** The indexes of decisions and of open dead letters. */
@Internal
@NullMarked
package dev.freshet.serving.index;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
