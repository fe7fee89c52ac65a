/** The threads that read a revision's history from Kafka, and take each revision from one step to the next. Internal. */
@Internal
@NullMarked
package dev.freshet.kafka.backfill;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
