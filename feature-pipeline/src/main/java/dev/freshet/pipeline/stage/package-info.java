/** The four stages of the topology, and the records between them. Internal. */
@NullMarked
package dev.freshet.pipeline.stage;

import org.jspecify.annotations.NullMarked;
