/** Failures whose messages are meant for users. Internal. */
@NullMarked
package dev.freshet.pipeline.error;

import org.jspecify.annotations.NullMarked;
