package dev.freshet.serving.desk;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.decoding.Json;
import dev.freshet.policy.reasons.Contributions;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why a score is what it is.
 *
 * @param parts null if there are none
 * @param remark where the baseline is from, or without parts, why there are none
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Explanation(
        List<String> names,
        @Nullable Contributions parts,
        @Nullable Object[] baseline,
        String remark) {
    static Explanation none(String why) {
        return new Explanation(List.of(), null, new Object[0], why);
    }

    /** Writes its fields. */
    public void writeTo(JsonGenerator out) throws IOException {
        if (parts == null) {
            out.writeStringField("unexplained", remark);
            return;
        }
        out.writeNumberField("baseline", parts.baseline());
        Json.writeValues(
                out,
                "contributions",
                names,
                Arrays.stream(parts.parts()).boxed().toArray());
        out.writeNumberField("contributions_error", parts.standardError());
        Json.writeValues(out, "baseline_features", names, baseline);
        out.writeStringField("baseline_origin", remark);
    }
}
