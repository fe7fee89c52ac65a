package dev.freshet.serving.index;

import dev.freshet.error.RequestException;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The place in an index where a page has ended, as text for an address. It has a hash, so that a damaged one skips or repeats nothing. */
final class Cursors {
    private Cursors() {}

    static String textOf(byte[] place) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(place) + "."
                + Integer.toHexString(Arrays.hashCode(place));
    }

    /** Without a text, it is above every time. */
    static byte[] placeOf(@Nullable String text) {
        if (text == null || text.isEmpty()) {
            return new byte[] {(byte) 0xFF};
        }
        try {
            byte[] place = Base64.getUrlDecoder().decode(text.substring(0, Math.max(0, text.indexOf('.'))));
            if (textOf(place).equals(text)) {
                return place;
            }
        } catch (IllegalArgumentException foreign) {
            // It is refused like any other.
        }
        throw RequestException.badInput("'before' must be the 'next' of an earlier page");
    }
}
