/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/intake.h"

/* A packet that is fewer than this many behind is old, unless its timestamp is new. */
#define NEAR_PAST (1 << 15)
/* A packet that is this far ahead, over a gigabyte, is taken for a jump rather than for a loss. */
#define LONGEST_GAP (1 << 20)

/* Follows old packets, and returns true once they are believed to be a fresh start. For that, a
 * whole image that no slower path can account for must have come, and another must begin. */
static gboolean proves_fresh_start(struct intake *intake, const struct received_packet *packet) {
    struct old_run *run = &intake->run;
    const gboolean in_turn = packet->sequence == (guint16)(run->sequence + 1);
    const gboolean is_main = packet->header.kind != PACKET_BODY;
    if (is_main && in_turn && run->state == RUN_AFTER_UNKNOWN_IMAGE)
        return TRUE;

    if (is_main)
        run->state = RUN_IN_IMAGE;
    else if (!in_turn)
        run->state = RUN_NONE;
    run->sequence = packet->sequence;
    run->fingerprint = fingerprint_with(run->fingerprint, packet);
    if (packet->marker && run->state == RUN_IN_IMAGE) {
        const gboolean known = history_has_image(&intake->history, packet, run->fingerprint) ||
                               history_has_gap(&intake->history, packet);
        run->state = known ? RUN_NONE : RUN_AFTER_UNKNOWN_IMAGE;
    }
    return FALSE;
}

/* Whether one of the sender's packets, which is not the very next, has had its turn. */
static gboolean is_old(const struct intake *intake, const struct received_packet *packet,
                       gint32 distance) {
    const gint32 time_step = (gint32)(packet->timestamp - intake->numbering.timestamp);
    if (distance <= 0 && time_step <= 0 &&
        (distance > -NEAR_PAST || time_step > -LONGEST_LAG * TICKS_PER_SECOND))
        return TRUE;
    return time_step != 0 && history_has_time(&intake->history, packet);
}

static enum verdict take(struct intake *intake, const struct received_packet *packet) {
    intake->run.state = RUN_NONE;
    intake->fingerprint = fingerprint_with(intake->fingerprint, packet);
    if (!packet->marker)
        return VERDICT_NEXT;
    if (history_has_image(&intake->history, packet, intake->fingerprint))
        return VERDICT_REPEAT;
    history_add_image(&intake->history, packet, intake->fingerprint);
    return VERDICT_NEXT;
}

static enum verdict take_new_sender(struct intake *intake, const struct received_packet *packet) {
    intake->has_sender = TRUE;
    intake->ssrc = packet->ssrc;
    intake->payload_type = packet->payload_type;
    numbering_start(&intake->numbering, packet);
    if (!received_packet_holds_start(packet))
        history_add_gap(&intake->history, packet->timestamp, packet);
    take(intake, packet);
    return VERDICT_NEW_SENDER;
}

static enum verdict judge_old(struct intake *intake, const struct received_packet *packet) {
    return proves_fresh_start(intake, packet) ? take_new_sender(intake, packet) : VERDICT_OLD;
}

/* A new sender is of no use before it starts a code-stream. Waiting for that keeps stray datagrams
 * from breaking the image under way. */
static enum verdict judge_stranger(struct intake *intake, const struct received_packet *packet) {
    /* Packets for repair have another payload type, and may quote a main packet at an offset. */
    const gboolean starts = packet->payload_type == intake->payload_type
                                ? received_packet_holds_start(packet)
                                : received_packet_starts_with_soc(packet);
    return starts ? take_new_sender(intake, packet) : VERDICT_STRAY;
}

static enum verdict judge_filler(struct intake *intake, const struct received_packet *packet) {
    if (packet->sequence == (guint16)(intake->run.sequence + 1))
        intake->run.sequence++;
    if (!numbering_take_filler(&intake->numbering, packet->sequence))
        return VERDICT_OLD;
    /* Whatever puts another payload type among the sender's packets has to renumber them. */
    if (packet->payload_type != intake->payload_type)
        intake->numbering.kind = NUMBERING_REWRITTEN;
    return VERDICT_FILLER;
}

/* Judges a piece of a code-stream with the sender's SSRC and payload type. */
static enum verdict judge_piece(struct intake *intake, const struct received_packet *packet,
                                guint *missing) {
    const gint32 distance = numbering_distance(&intake->numbering, packet);
    const gboolean in_turn = distance > 0 && !numbering_missing(&intake->numbering, distance);
    if (!in_turn) {
        if (is_old(intake, packet, distance))
            return judge_old(intake, packet);
        if (distance <= 0 || distance > LONGEST_GAP)
            return judge_stranger(intake, packet);
        *missing = numbering_missing(&intake->numbering, distance);
        history_add_gap(&intake->history, intake->numbering.timestamp, packet);
    }
    numbering_take(&intake->numbering, packet);
    return take(intake, packet);
}

enum verdict intake_judge(struct intake *intake, const struct received_packet *packet,
                          guint *missing) {
    const gboolean is_piece = packet->content == CONTENT_PIECE;
    *missing = 0;
    if (!intake->has_sender) {
        if (is_piece)
            return take_new_sender(intake, packet);
        return packet->content == CONTENT_NONE ? VERDICT_STRAY : VERDICT_UNREADABLE;
    }
    if (packet->ssrc != intake->ssrc) {
        /* A slower path may still be delivering the sender before this one. */
        if (is_piece && history_has_time(&intake->history, packet))
            return judge_old(intake, packet);
        return judge_stranger(intake, packet);
    }
    if (packet->payload_type != intake->payload_type && received_packet_starts_with_soc(packet))
        return take_new_sender(intake, packet);
    if (packet->payload_type != intake->payload_type || packet->content == CONTENT_NONE)
        return judge_filler(intake, packet);
    return is_piece ? judge_piece(intake, packet, missing) : VERDICT_UNREADABLE;
}
