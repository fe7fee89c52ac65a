/** Feast's online API in Freshet's terms. Internal. */
@Internal
@NullMarked
package dev.freshet.serving.feast;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
