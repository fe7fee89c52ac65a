/** A deployment's topics, and what reads, writes and watches them outside the topology. Internal. */
@Internal
@NullMarked
package dev.freshet.pipeline.kafka;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
