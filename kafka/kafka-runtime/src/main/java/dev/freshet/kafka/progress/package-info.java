/** The progress log as a Kafka topic. Internal. */
@Internal
@NullMarked
package dev.freshet.kafka.progress;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
