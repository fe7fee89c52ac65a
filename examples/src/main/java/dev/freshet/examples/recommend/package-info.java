/** Viewer embeddings and ranking. */
@NullMarked
package dev.freshet.examples.recommend;

import org.jspecify.annotations.NullMarked;
