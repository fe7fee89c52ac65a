/** ONNX models, bound to the features of a scorer. Internal. */
@Internal
@NullMarked
package dev.freshet.scoring;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
