/** Feast's online API in Freshet's terms. Internal. */
@NullMarked
package dev.freshet.serving.feast;

import org.jspecify.annotations.NullMarked;
