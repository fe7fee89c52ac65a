package dev.freshet.serving;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Feast's routes. {@code FeastClientsTest} calls them with Feast's own clients. */
@ExtendWith(RunningInstance.class)
class FeastTest {
    @Test
    void aPushIsReadAtOnceByColumnWithTheKeysFirst() throws Exception {
        String pushed =
                "{\"push_source_name\": \"visits\", \"to\": \"online\", \"df\": {\"card_id\": [9007199254740993], \"price\": [2], \"page\": [NaN], \"event_timestamp\": [\""
                        + RunningInstance.T + "\"]}}";
        assertThat(RunningInstance.post("/push", pushed.replace("online", "offline"))
                        .status())
                .isEqualTo(400);
        assertThat(RunningInstance.post("/push", pushed).status()).isEqualTo(200);

        JsonNode answer = RunningInstance.post(
                        "/get-online-features",
                        "{\"features\": [\"last_visit:price\", \"last_visit:page\"], \"full_feature_names\": true, \"entities\": {\"visitor\": [9007199254740993, 8200]}}")
                .json();

        assertThat(answer.at("/metadata/feature_names").toString())
                .isEqualTo("[\"visitor\",\"last_visit__price\",\"last_visit__page\"]");
        assertThat(answer.findValues("values").toString())
                .isEqualTo("[[9007199254740993,8200], [2.0,null], [null,null]]");
        assertThat(answer.at("/results/1/statuses").toString()).isEqualTo("[\"PRESENT\",\"NOT_FOUND\"]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
      {'features': ['card:nope'], 'entities': {'card_id': [1]}}                | 404 | unknown feature 'nope'
      {'feature_service': 'crad', 'entities': {'card_id': [1]}}                | 404 | did you mean 'card'?
      {'feature_service': 'card', 'entities': {'card_id': ['abc']}}            | 400 | field 'card_id'
      {'feature_service': 'card', 'entities': {'card_id': [1e17]}}             | 400 | may have lost digits
      {'feature_service': 'card', 'entities': {'other': [1]}}                  | 400 | the key 'card_id' is required
      {'feature_service': 'card', 'entities': {'card_id': [1], 'x': [1, 2]}}   | 400 | of one length
      """)
    void badInputIsNoServerError(String request, int status, String cause) throws Exception {
        RunningInstance.Answer answer = RunningInstance.post("/get-online-features", request.replace('\'', '"'));

        assertThat(answer.status()).isEqualTo(status);
        assertThat(answer.detail()).contains(cause);
    }
}
