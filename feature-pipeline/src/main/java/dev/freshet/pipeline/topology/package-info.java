/** The stages, run on Kafka Streams. Internal. */
@Internal
@NullMarked
package dev.freshet.pipeline.topology;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
