/** Training sets and other long tables, made from the topics beside the calls. */
@Internal
@NullMarked
package dev.freshet.serving.training;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
