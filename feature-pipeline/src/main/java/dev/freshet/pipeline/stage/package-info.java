/** The four stages of the topology, and the records between them. Internal. */
@Internal
@NullMarked
package dev.freshet.pipeline.stage;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
