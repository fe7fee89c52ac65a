/** Definitions worked out into timelines to keep and reads to make. Internal. */
@NullMarked
package dev.freshet.pipeline.plan;

import org.jspecify.annotations.NullMarked;
