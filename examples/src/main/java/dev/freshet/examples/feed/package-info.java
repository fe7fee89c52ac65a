/** Posts, impressions, clicks and visits. */
@NullMarked
package dev.freshet.examples.feed;

import org.jspecify.annotations.NullMarked;
