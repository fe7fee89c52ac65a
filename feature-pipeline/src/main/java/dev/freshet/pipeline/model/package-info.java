/** The interface to a model, and scores. Internal. */
@NullMarked
package dev.freshet.pipeline.model;

import org.jspecify.annotations.NullMarked;
