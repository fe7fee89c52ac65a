/** A deployment's topics, and what reads, writes and watches them outside the topology. Internal. */
@NullMarked
package dev.freshet.pipeline.kafka;

import org.jspecify.annotations.NullMarked;
