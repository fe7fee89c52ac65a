/** A pipeline's definitions as plain data. Internal. */
@NullMarked
package dev.freshet.pipeline.definition;

import org.jspecify.annotations.NullMarked;
