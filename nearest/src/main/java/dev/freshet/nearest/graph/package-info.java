/** Vectors on the heap, linked by Lucene's HNSW. Internal. */
@Internal
@NullMarked
package dev.freshet.nearest.graph;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
