package dev.freshet.serving.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class AdmissionTest {
    @Test
    void aLargeAnswerHoldsItsRoomUntilItsCallEnds() {
        Admission admission = new Admission();
        long large = Runtime.getRuntime().maxMemory() / 16;
        Consumer<Runnable> during = work -> {
            try (Admission.Share share = admission.forRequest()) {
                Admission.during(share, work::run);
            }
        };
        Runnable call = () -> during.accept(() -> Admission.growResponse(large));
        during.accept(() -> {
            Admission.growResponse(large);
            assertThatThrownBy(CompletableFuture.runAsync(call)::join).hasMessageContaining("no room");
        });
        call.run();

        assertThat(admission.shed()).isEqualTo(1);
    }
}
