package dev.freshet.serving.index;

import dev.freshet.error.RequestException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The place in an index where a page has ended, as text for an address. */
final class Cursors {
    private Cursors() {}

    static String textOf(byte[] place) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(place);
    }

    /** Without a text, it is above every time. */
    static byte[] placeOf(@Nullable String text) {
        try {
            return text == null || text.isEmpty()
                    ? new byte[] {(byte) 0xFF}
                    : Base64.getUrlDecoder().decode(text);
        } catch (IllegalArgumentException foreign) {
            throw RequestException.badInput("'before' must be the 'next' of an earlier page");
        }
    }
}
