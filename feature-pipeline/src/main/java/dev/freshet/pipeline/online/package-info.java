/** Reads and scores that a caller waits for. Internal. */
@NullMarked
package dev.freshet.pipeline.online;

import org.jspecify.annotations.NullMarked;
