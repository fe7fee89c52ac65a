package dev.freshet.definition;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/** Spellings of names. */
public final class Names {
    private static final Pattern WORD_BREAK = Pattern.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])");

    private Names() {}

    /** What is left to compare once case and separators are ignored. */
    public static String fold(String name) {
        StringBuilder folded = new StringBuilder(name.length());
        name.codePoints()
                .filter(Character::isLetterOrDigit)
                .map(Character::toLowerCase)
                .forEach(folded::appendCodePoint);
        return folded.toString();
    }

    public static String snakeCase(String javaName) {
        return WORD_BREAK.matcher(javaName).replaceAll("_").toLowerCase(Locale.ROOT);
    }

    /** A short form for keys in a store, the same in every run. */
    public static int hash(String name) {
        return hash(name.getBytes(UTF_8));
    }

    public static int hash(byte[] bytes) {
        return hash(bytes, 0, bytes.length);
    }

    public static int hash(byte[] bytes, int start, int end) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, start, end - start);
        return (int) checksum.getValue();
    }

    /** A short form of a description, for people to compare. */
    public static String fingerprint(String description) {
        return sha256(description.getBytes(UTF_8)).substring(0, 12);
    }

    public static String sha256(byte[] bytes) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
