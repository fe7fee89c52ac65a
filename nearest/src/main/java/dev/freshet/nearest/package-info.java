/** Indexes of tables' embeddings, which follow the committed timelines, and their searches. Internal. */
@Internal
@NullMarked
package dev.freshet.nearest;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
