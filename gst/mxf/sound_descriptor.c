/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/sound_descriptor.h"

#define MOST_POSITIONS 64
#define AT(name) GST_AUDIO_CHANNEL_POSITION_##name
#define HAS(name) GST_AUDIO_CHANNEL_POSITION_MASK(name)

#define STEREO (HAS(FRONT_LEFT) | HAS(FRONT_RIGHT))
#define FRONT (STEREO | HAS(FRONT_CENTER) | HAS(LFE1))
#define REAR (HAS(REAR_LEFT) | HAS(REAR_RIGHT))
#define SIDES (HAS(SIDE_LEFT) | HAS(SIDE_RIGHT))

struct sound_label {
    enum key key;
    const char *symbol, *name;
};

/* The symbols and names are those of ST 428-12 and ST 2067-8. */
static const struct {
    guint64 mask;
    struct sound_label label;
} groups[] = {
    {HAS(FRONT_CENTER), {KEY_GroupMono, "sgM", "1.0 Monaural"}},
    {STEREO, {KEY_GroupStereo, "sgST", "Standard Stereo"}},
    {FRONT | REAR, {KEY_Group51, "sg51", "5.1"}},
    {FRONT | SIDES, {KEY_Group51, "sg51", "5.1"}},
    {FRONT | REAR | SIDES, {KEY_Group71, "sg71", "7.1DS"}},
    {0, {KEY_GroupNumbered, "sgDNS", "Discrete Numbered Sources"}},
};

/* The first row that fits counts. One with a group is only for that group. */
static const struct {
    GstAudioChannelPosition position;
    enum key group;
    struct sound_label label;
} channels[] = {
    {AT(FRONT_LEFT), 0, {KEY_ChannelL, "chL", "Left"}},
    {AT(FRONT_RIGHT), 0, {KEY_ChannelR, "chR", "Right"}},
    {AT(FRONT_CENTER), 0, {KEY_ChannelC, "chC", "Center"}},
    {AT(MONO), 0, {KEY_ChannelC, "chC", "Center"}},
    {AT(LFE1), 0, {KEY_ChannelLFE, "chLFE", "LFE"}},
    {AT(SIDE_LEFT), KEY_Group71, {KEY_ChannelLss, "chLss", "Left Side Surround"}},
    {AT(SIDE_RIGHT), KEY_Group71, {KEY_ChannelRss, "chRss", "Right Side Surround"}},
    {AT(REAR_LEFT), KEY_Group71, {KEY_ChannelLrs, "chLrs", "Left Rear Surround"}},
    {AT(REAR_RIGHT), KEY_Group71, {KEY_ChannelRrs, "chRrs", "Right Rear Surround"}},
    {AT(REAR_LEFT), 0, {KEY_ChannelLs, "chLs", "Left Surround"}},
    {AT(REAR_RIGHT), 0, {KEY_ChannelRs, "chRs", "Right Surround"}},
    {AT(SIDE_LEFT), 0, {KEY_ChannelLs, "chLs", "Left Surround"}},
    {AT(SIDE_RIGHT), 0, {KEY_ChannelRs, "chRs", "Right Surround"}},
};

static const struct sound_label *group_of(const GstAudioInfo *sound) {
    guint64 mask = 0;
    if (sound->position[0] == AT(MONO))
        mask = HAS(FRONT_CENTER);
    else if (!GST_AUDIO_INFO_IS_UNPOSITIONED(sound))
        gst_audio_channel_positions_to_mask(sound->position, sound->channels, FALSE, &mask);
    gsize row = 0;
    while (groups[row].mask && groups[row].mask != mask)
        row++;
    return &groups[row].label;
}

static struct local_set *new_label(enum key kind, const struct sound_label *label) {
    struct local_set *set = set_new(kind);
    const struct id link = id_new();
    set_put_label(set, ITEM_MCALabelDictionaryID, label->key);
    set_put_bytes(set, ITEM_MCALinkID, link.bytes, ID_SIZE);
    set_put_text(set, ITEM_MCATagSymbol, label->symbol);
    set_put_text(set, ITEM_MCATagName, label->name);
    return set;
}

static struct local_set *new_channel(enum key group, GstAudioChannelPosition position,
                                     guint number) {
    for (gsize i = 0; group != KEY_GroupNumbered && i < G_N_ELEMENTS(channels); i++) {
        if (channels[i].position == position && (!channels[i].group || channels[i].group == group))
            return new_label(KEY_AudioChannelLabelSubDescriptor, &channels[i].label);
    }
    g_autofree char *symbol = g_strdup_printf("chNSC%03u", number);
    g_autofree char *name = g_strdup_printf("Numbered Source Channel %03u", number);
    struct local_set *set = new_label(KEY_AudioChannelLabelSubDescriptor,
                                      &(struct sound_label){KEY_ChannelNumbered, symbol, name});
    struct ul label = key_ul(KEY_ChannelNumbered);
    label.tail |= number << 16;
    append_ul(set_put(set, ITEM_MCALabelDictionaryID), label);
    return set;
}

struct local_set *sound_descriptor_new(const GstAudioInfo *sound) {
    g_assert(sound->channels <= MOST_POSITIONS);
    struct local_set *set = set_new(KEY_WAVEPCMDescriptor);
    set_put_ratio(set, ITEM_AudioSampleRate, (struct ratio){sound->rate, 1});
    set_put_number(set, ITEM_Locked, TRUE);
    set_put_number(set, ITEM_ChannelCount, sound->channels);
    set_put_number(set, ITEM_QuantizationBits, GST_AUDIO_INFO_DEPTH(sound));
    set_put_number(set, ITEM_BlockAlign, sound->bpf);
    set_put_number(set, ITEM_AverageBytesPerSecond, sound->bpf * sound->rate);
    set_put_label(set, ITEM_ChannelAssignment, KEY_ChannelsLabelled);

    const struct sound_label *kind = group_of(sound);
    const struct local_set *group =
        set_adopt(set, ITEM_SubDescriptors, new_label(KEY_SoundfieldGroupLabelSubDescriptor, kind));
    for (int c = 0; c < sound->channels; c++) {
        struct local_set *channel =
            set_adopt(set, ITEM_SubDescriptors, new_channel(kind->key, sound->position[c], c + 1));
        set_put_number(channel, ITEM_MCAChannelID, c + 1);
        set_put_bytes(channel, ITEM_SoundfieldGroupLinkID,
                      set_get(group, ITEM_MCALinkID, ID_SIZE)->data, ID_SIZE);
    }
    return set;
}

/* Is false unless every channel has a position of its own. */
static gboolean read_positions(GstAudioChannelPosition *positions, guint count,
                               const GPtrArray *subs) {
    for (guint c = 0; c < count; c++)
        positions[c] = AT(INVALID);
    for (guint i = 0; i < subs->len; i++) {
        const struct local_set *sub = subs->pdata[i];
        const guint64 channel = set_get_number(sub, ITEM_MCAChannelID, 1) - 1;
        const enum key label = set_get_label(sub, ITEM_MCALabelDictionaryID);
        for (gsize row = G_N_ELEMENTS(channels); channel < count && row-- > 0;) {
            if (channels[row].label.key == label)
                positions[channel] = channels[row].position;
        }
    }
    return gst_audio_check_valid_channel_positions(positions, (int)count, FALSE);
}

gboolean sound_descriptor_read(GstAudioInfo *sound, const struct local_set *descriptor,
                               const GPtrArray *subs) {
    static const GstAudioFormat formats[][2] = {{GST_AUDIO_FORMAT_U8, GST_AUDIO_FORMAT_U8},
                                                {GST_AUDIO_FORMAT_S16LE, GST_AUDIO_FORMAT_S16BE},
                                                {GST_AUDIO_FORMAT_S24LE, GST_AUDIO_FORMAT_S24BE},
                                                {GST_AUDIO_FORMAT_S32LE, GST_AUDIO_FORMAT_S32BE}};
    const gboolean big = set_get_label(descriptor, ITEM_SoundCompression) == KEY_BigEndianPCM;
    const struct ratio rate = set_get_ratio(descriptor, ITEM_AudioSampleRate);
    const guint count = set_get_number(descriptor, ITEM_ChannelCount, 0);
    const guint64 size = (set_get_number(descriptor, ITEM_QuantizationBits, 0) + 7) / 8;
    if (rate.numerator < MAX(rate.denominator, 1) || count == 0 || count > MOST_POSITIONS ||
        size == 0 || size > G_N_ELEMENTS(formats))
        return FALSE;
    gst_audio_info_set_format(sound, formats[size - 1][big], rate.numerator / rate.denominator,
                              (int)count, NULL);
    GstAudioChannelPosition positions[MOST_POSITIONS];
    if (count > 1 && read_positions(positions, count, subs)) {
        memcpy(sound->position, positions, count * sizeof *positions);
        sound->flags &= ~GST_AUDIO_FLAG_UNPOSITIONED;
    }
    return TRUE;
}
