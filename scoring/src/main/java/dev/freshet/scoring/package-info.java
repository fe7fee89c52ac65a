/** ONNX models, bound to the features of a scorer. Internal. */
@NullMarked
package dev.freshet.scoring;

import org.jspecify.annotations.NullMarked;
