/** Searches of nearest neighbours, against faiss. */
@NullMarked
package dev.freshet.benchmarks.nearest;

import org.jspecify.annotations.NullMarked;
