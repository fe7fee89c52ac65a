/** JSON to checked values and back. Internal. */
@NullMarked
package dev.freshet.pipeline.decoding;

import org.jspecify.annotations.NullMarked;
