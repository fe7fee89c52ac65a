/** The stages, run on Kafka Streams. Internal. */
@NullMarked
package dev.freshet.pipeline.topology;

import org.jspecify.annotations.NullMarked;
