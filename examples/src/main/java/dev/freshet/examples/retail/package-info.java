/** An online shop's customers. */
@NullMarked
package dev.freshet.examples.retail;

import org.jspecify.annotations.NullMarked;
