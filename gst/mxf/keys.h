/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every SMPTE universal label (UL) that the MXF elements know: the keys of KLV packets, the labels
 * that are values, and the items of local sets. Names are the symbols of SMPTE's registers. */
#pragma once

#include "gst/shared/big_endian.h"

#define UL_SIZE 16

/* These are a UL's first and last eight bytes, as big-endian numbers. */
struct ul {
    guint64 head, tail;
};

/* clang-format off */

/* A row has a name, and the UL's two halves. Where the name stands for a family, the bytes that
 * vary are zeros. */
#define MXF_KEYS(ROW) \
    /* A partition's 14th and 15th bytes tell its kind and its status. */ \
    ROW(Partition, 0x060E2B3402050101, 0x0D01020101000000) \
    ROW(Primer, 0x060E2B3402050101, 0x0D01020101050100) \
    ROW(RandomIndex, 0x060E2B3402050101, 0x0D01020101110100) \
    ROW(Fill, 0x060E2B3401010102, 0x0301021001000000) \
    /* An essence element's last four bytes are its track's number. */ \
    ROW(Essence, 0x060E2B3401020101, 0x0D01030100000000) \
    /* These are local sets. */ \
    ROW(IndexTableSegment, 0x060E2B3402530101, 0x0D01020101100100) \
    ROW(Sequence, 0x060E2B3402530101, 0x0D01010101010F00) \
    ROW(SourceClip, 0x060E2B3402530101, 0x0D01010101011100) \
    ROW(Timecode, 0x060E2B3402530101, 0x0D01010101011400) \
    ROW(ContentStorage, 0x060E2B3402530101, 0x0D01010101011800) \
    ROW(EssenceData, 0x060E2B3402530101, 0x0D01010101012300) \
    ROW(PictureDescriptor, 0x060E2B3402530101, 0x0D01010101012700) \
    ROW(CDCIDescriptor, 0x060E2B3402530101, 0x0D01010101012800) \
    ROW(RGBADescriptor, 0x060E2B3402530101, 0x0D01010101012900) \
    ROW(Preface, 0x060E2B3402530101, 0x0D01010101012F00) \
    ROW(Identification, 0x060E2B3402530101, 0x0D01010101013000) \
    ROW(MaterialPackage, 0x060E2B3402530101, 0x0D01010101013600) \
    ROW(SourcePackage, 0x060E2B3402530101, 0x0D01010101013700) \
    ROW(TimelineTrack, 0x060E2B3402530101, 0x0D01010101013B00) \
    ROW(SoundDescriptor, 0x060E2B3402530101, 0x0D01010101014200) \
    ROW(MultipleDescriptor, 0x060E2B3402530101, 0x0D01010101014400) \
    ROW(AES3PCMDescriptor, 0x060E2B3402530101, 0x0D01010101014700) \
    ROW(WAVEPCMDescriptor, 0x060E2B3402530101, 0x0D01010101014800) \
    ROW(JPEG2000SubDescriptor, 0x060E2B3402530101, 0x0D01010101015A00) \
    ROW(AudioChannelLabelSubDescriptor, 0x060E2B3402530101, 0x0D01010101016B00) \
    ROW(SoundfieldGroupLabelSubDescriptor, 0x060E2B3402530101, 0x0D01010101016C00) \
    ROW(StereoscopicPictureSubDescriptor, 0x060E2B3402530101, 0x0D01010101016300) \
    /* This operational pattern has one track in a file. Its 14th byte has flags. */ \
    ROW(OPAtom, 0x060E2B3404010102, 0x0D01020110000000) \
    /* These are operational pattern 1a, whose 15th byte has flags. */ \
    ROW(OP1a, 0x060E2B3404010101, 0x0D01020101010100) \
    ROW(OP1aMultiTrack, 0x060E2B3404010101, 0x0D01020101010900) \
    /* These say what a track holds. */ \
    ROW(TimecodeTrack, 0x060E2B3404010101, 0x0103020101000000) \
    ROW(PictureTrack, 0x060E2B3404010101, 0x0103020201000000) \
    ROW(SoundTrack, 0x060E2B3404010101, 0x0103020202000000) \
    /* These say how essence is cut into KLV packets (ST 422, ST 382). */ \
    ROW(WrappedPictures, 0x060E2B3404010107, 0x0D010301020C0100) \
    ROW(WrappedPictureClip, 0x060E2B3404010107, 0x0D010301020C0200) \
    ROW(WrappedFieldsApart, 0x060E2B340401010D, 0x0D010301020C0300) \
    ROW(WrappedFieldsTogether, 0x060E2B340401010D, 0x0D010301020C0400) \
    ROW(WrappedFieldsAsUnits, 0x060E2B340401010D, 0x0D010301020C0500) \
    ROW(WrappedProgressive, 0x060E2B340401010D, 0x0D010301020C0600) \
    ROW(WrappedWaveFrames, 0x060E2B3404010101, 0x0D01030102060100) \
    ROW(WrappedWaveClip, 0x060E2B3404010101, 0x0D01030102060200) \
    ROW(WrappedAES3Frames, 0x060E2B3404010101, 0x0D01030102060300) \
    ROW(WrappedAES3Clip, 0x060E2B3404010101, 0x0D01030102060400) \
    ROW(WrappedMultiple, 0x060E2B3404010103, 0x0D010301027F0100) \
    /* These say how pictures are coded. A profile's last two bytes tell its kind and its level. */ \
    ROW(JPEG2000, 0x060E2B3404010107, 0x0401020203010000) \
    ROW(JPEG2000Part1, 0x060E2B3404010107, 0x0401020203010100) \
    ROW(JPEG2000Profile, 0x060E2B340401010D, 0x0401020203010000) \
    ROW(HTJ2K, 0x060E2B340401010D, 0x0401020203010801) \
    /* PCM is little-endian unless its coding is this. */ \
    ROW(BigEndianPCM, 0x060E2B3404010107, 0x040202017E000000) \
    /* These name colour. */ \
    ROW(TransferBT470, 0x060E2B3404010101, 0x0401010101010000) \
    ROW(TransferBT709, 0x060E2B3404010101, 0x0401010101020000) \
    ROW(Transfer240M, 0x060E2B3404010101, 0x0401010101030000) \
    ROW(Transfer274M, 0x060E2B3404010101, 0x0401010101040000) \
    ROW(TransferLinear, 0x060E2B3404010106, 0x0401010101060000) \
    ROW(TransferBT2020, 0x060E2B340401010E, 0x0401010101090000) \
    ROW(TransferPQ, 0x060E2B340401010D, 0x04010101010A0000) \
    ROW(TransferHLG, 0x060E2B340401010D, 0x04010101010B0000) \
    ROW(TransferSRGB, 0x060E2B340401010D, 0x04010101010D0000) \
    ROW(MatrixBT601, 0x060E2B3404010101, 0x0401010102010000) \
    ROW(MatrixBT709, 0x060E2B3404010101, 0x0401010102020000) \
    ROW(Matrix240M, 0x060E2B3404010106, 0x0401010102030000) \
    ROW(MatrixGBR, 0x060E2B340401010D, 0x0401010102050000) \
    ROW(MatrixBT2020, 0x060E2B340401010D, 0x0401010102060000) \
    ROW(Primaries170M, 0x060E2B3404010106, 0x0401010103010000) \
    ROW(PrimariesBT470, 0x060E2B3404010106, 0x0401010103020000) \
    ROW(PrimariesBT709, 0x060E2B3404010106, 0x0401010103030000) \
    ROW(PrimariesBT2020, 0x060E2B340401010D, 0x0401010103040000) \
    ROW(PrimariesXYZ, 0x060E2B340401010D, 0x0401010103050000) \
    ROW(PrimariesP3D65, 0x060E2B340401010D, 0x0401010103060000) \
    ROW(PrimariesP3DCI, 0x060E2B340401010D, 0x04010101030A0000) \
    /* These name channels and their groups. A numbered channel's 14th byte is its number. */ \
    ROW(ChannelsLabelled, 0x060E2B340401010D, 0x0402021004010000) \
    ROW(ChannelL, 0x060E2B340401010D, 0x0302010100000000) \
    ROW(ChannelR, 0x060E2B340401010D, 0x0302010200000000) \
    ROW(ChannelC, 0x060E2B340401010D, 0x0302010300000000) \
    ROW(ChannelLFE, 0x060E2B340401010D, 0x0302010400000000) \
    ROW(ChannelLs, 0x060E2B340401010D, 0x0302010500000000) \
    ROW(ChannelRs, 0x060E2B340401010D, 0x0302010600000000) \
    ROW(ChannelLss, 0x060E2B340401010D, 0x0302010700000000) \
    ROW(ChannelRss, 0x060E2B340401010D, 0x0302010800000000) \
    ROW(ChannelLrs, 0x060E2B340401010D, 0x0302010900000000) \
    ROW(ChannelRrs, 0x060E2B340401010D, 0x0302010A00000000) \
    ROW(ChannelNumbered, 0x060E2B340401010D, 0x0302012008000000) \
    ROW(Group51, 0x060E2B340401010D, 0x0302020100000000) \
    ROW(Group71, 0x060E2B340401010D, 0x0302020200000000) \
    ROW(GroupMono, 0x060E2B340401010D, 0x0302020500000000) \
    ROW(GroupStereo, 0x060E2B340401010D, 0x0302022001000000) \
    ROW(GroupNumbered, 0x060E2B340401010D, 0x0302022003000000)

/* A row has a name; a local tag, or 0 if each file's primer gives one; the UL's eighth byte and its
 * second half; and a type. */
#define MXF_ITEMS(ROW) \
    /* Every set has this. */ \
    ROW(InstanceID, 0x3C0A, 0x01, 0x0101150200000000, ID) \
    /* The preface and the identification have these. */ \
    ROW(FileLastModified, 0x3B02, 0x02, 0x0702011002040000, TIME) \
    ROW(FormatVersion, 0x3B05, 0x02, 0x0301020105000000, UINT16) \
    ROW(PrimaryPackage, 0x3B08, 0x04, 0x0601010401080000, ID) \
    ROW(IdentificationList, 0x3B06, 0x02, 0x0601010406040000, OWNED_LIST) \
    ROW(ContentStorageObject, 0x3B03, 0x02, 0x0601010402010000, OWNED) \
    ROW(OperationalPattern, 0x3B09, 0x05, 0x0102020300000000, LABEL) \
    ROW(EssenceContainers, 0x3B0A, 0x05, 0x0102021002010000, BYTES) \
    ROW(DescriptiveSchemes, 0x3B0B, 0x05, 0x0102021002020000, BYTES) \
    ROW(GenerationID, 0x3C09, 0x02, 0x0520070101000000, ID) \
    ROW(ApplicationSupplierName, 0x3C01, 0x02, 0x0520070102010000, TEXT) \
    ROW(ApplicationName, 0x3C02, 0x02, 0x0520070103010000, TEXT) \
    ROW(ApplicationVersionString, 0x3C04, 0x02, 0x0520070105010000, TEXT) \
    ROW(ApplicationProductID, 0x3C05, 0x02, 0x0520070107000000, ID) \
    ROW(FileModificationDate, 0x3C06, 0x02, 0x0702011002030000, TIME) \
    /* The content storage and the essence data have these. */ \
    ROW(Packages, 0x1901, 0x02, 0x0601010405010000, OWNED_LIST) \
    ROW(EssenceDataObjects, 0x1902, 0x02, 0x0601010405020000, OWNED_LIST) \
    ROW(LinkedPackageID, 0x2701, 0x02, 0x0601010601000000, BYTES) \
    ROW(IndexStreamID, 0x3F06, 0x04, 0x0103040500000000, UINT32) \
    ROW(EssenceStreamID, 0x3F07, 0x04, 0x0103040400000000, UINT32) \
    /* Packages, and their tracks, sequences, clips and timecodes have these. */ \
    ROW(PackageID, 0x4401, 0x01, 0x0101151000000000, BYTES) \
    ROW(CreationTime, 0x4405, 0x02, 0x0702011001030000, TIME) \
    ROW(PackageLastModified, 0x4404, 0x02, 0x0702011002050000, TIME) \
    ROW(PackageTracks, 0x4403, 0x02, 0x0601010406050000, OWNED_LIST) \
    ROW(EssenceDescription, 0x4701, 0x02, 0x0601010402030000, OWNED) \
    ROW(TrackID, 0x4801, 0x02, 0x0107010100000000, UINT32) \
    ROW(EssenceTrackNumber, 0x4804, 0x02, 0x0104010300000000, UINT32) \
    ROW(EditRate, 0x4B01, 0x02, 0x0530040500000000, RATIO) \
    ROW(Origin, 0x4B02, 0x02, 0x0702010301030000, UINT64) \
    ROW(TrackSegment, 0x4803, 0x02, 0x0601010402040000, OWNED) \
    ROW(ComponentDataDefinition, 0x0201, 0x02, 0x0407010000000000, LABEL) \
    ROW(ComponentLength, 0x0202, 0x02, 0x0702020101030000, UINT64) \
    ROW(ComponentObjects, 0x1001, 0x02, 0x0601010406090000, OWNED_LIST) \
    ROW(StartPosition, 0x1201, 0x02, 0x0702010301040000, UINT64) \
    ROW(SourcePackageID, 0x1101, 0x02, 0x0601010301000000, BYTES) \
    ROW(SourceTrackID, 0x1102, 0x02, 0x0601010302000000, UINT32) \
    ROW(StartTimecode, 0x1501, 0x02, 0x0702010301050000, UINT64) \
    ROW(FramesPerSecond, 0x1502, 0x02, 0x0404010102060000, UINT16) \
    ROW(DropFrame, 0x1503, 0x01, 0x0404010105000000, BOOLEAN) \
    /* Any descriptor may have these. */ \
    ROW(LinkedTrackID, 0x3006, 0x05, 0x0601010305000000, UINT32) \
    ROW(SampleRate, 0x3001, 0x01, 0x0406010100000000, RATIO) \
    ROW(EssenceLength, 0x3002, 0x01, 0x0406010200000000, UINT64) \
    ROW(ContainerFormat, 0x3004, 0x02, 0x0601010401020000, LABEL) \
    ROW(SubDescriptors, 0x0000, 0x09, 0x0601010406100000, OWNED_LIST) \
    ROW(FileDescriptors, 0x3F01, 0x04, 0x06010104060B0000, OWNED_LIST) \
    /* These describe pictures. */ \
    ROW(PictureCompression, 0x3201, 0x02, 0x0401060100000000, LABEL) \
    ROW(FrameLayout, 0x320C, 0x01, 0x0401030104000000, FRAME_LAYOUT) \
    ROW(StoredWidth, 0x3203, 0x01, 0x0401050202000000, UINT32) \
    ROW(StoredHeight, 0x3202, 0x01, 0x0401050201000000, UINT32) \
    ROW(StoredF2Offset, 0x3216, 0x05, 0x0401030208000000, UINT32) \
    ROW(DisplayWidth, 0x3209, 0x01, 0x040105010C000000, UINT32) \
    ROW(DisplayHeight, 0x3208, 0x01, 0x040105010B000000, UINT32) \
    ROW(DisplayF2Offset, 0x3217, 0x05, 0x0401030207000000, UINT32) \
    ROW(ImageAspectRatio, 0x320E, 0x01, 0x0401010101000000, RATIO) \
    ROW(VideoLineMap, 0x320D, 0x02, 0x0401030205000000, LINES) \
    ROW(FieldDominance, 0x3212, 0x02, 0x0401030106000000, FIELD) \
    ROW(TransferCharacteristic, 0x3210, 0x02, 0x0401020101010200, LABEL) \
    ROW(ColorPrimaries, 0x3219, 0x09, 0x0401020101060100, LABEL) \
    ROW(CodingEquations, 0x321A, 0x02, 0x0401020101030100, LABEL) \
    ROW(MasteringDisplayPrimaries, 0x0000, 0x0E, 0x0420040101010000, PRIMARIES) \
    ROW(MasteringDisplayWhitePointChromaticity, 0x0000, 0x0E, 0x0420040101020000, PRIMARY) \
    ROW(MasteringDisplayMaximumLuminance, 0x0000, 0x0E, 0x0420040101030000, UINT32) \
    ROW(MasteringDisplayMinimumLuminance, 0x0000, 0x0E, 0x0420040101040000, UINT32) \
    ROW(ComponentDepth, 0x3301, 0x02, 0x040105030A000000, UINT32) \
    ROW(AlphaSampleDepth, 0x3309, 0x02, 0x0401050307000000, UINT32) \
    ROW(HorizontalSubsampling, 0x3302, 0x01, 0x0401050105000000, UINT32) \
    ROW(VerticalSubsampling, 0x3308, 0x02, 0x0401050110000000, UINT32) \
    ROW(ColorSiting, 0x3303, 0x01, 0x0401050106000000, SITING) \
    ROW(BlackRefLevel, 0x3304, 0x01, 0x0401050303000000, UINT32) \
    ROW(WhiteRefLevel, 0x3305, 0x01, 0x0401050304000000, UINT32) \
    ROW(ColorRange, 0x3306, 0x02, 0x0401050305000000, UINT32) \
    ROW(PixelLayout, 0x3401, 0x02, 0x0401050306000000, COMPONENTS) \
    ROW(ComponentMaxRef, 0x3406, 0x05, 0x040105030B000000, UINT32) \
    ROW(ComponentMinRef, 0x3407, 0x05, 0x040105030C000000, UINT32) \
    ROW(ScanningDirection, 0x3405, 0x05, 0x0401040401000000, DIRECTION) \
    /* These repeat a code-stream's main header (ST 422). */ \
    ROW(Rsiz, 0x0000, 0x0A, 0x0401060301000000, UINT16) \
    ROW(Xsiz, 0x0000, 0x0A, 0x0401060302000000, UINT32) \
    ROW(Ysiz, 0x0000, 0x0A, 0x0401060303000000, UINT32) \
    ROW(XOsiz, 0x0000, 0x0A, 0x0401060304000000, UINT32) \
    ROW(YOsiz, 0x0000, 0x0A, 0x0401060305000000, UINT32) \
    ROW(XTsiz, 0x0000, 0x0A, 0x0401060306000000, UINT32) \
    ROW(YTsiz, 0x0000, 0x0A, 0x0401060307000000, UINT32) \
    ROW(XTOsiz, 0x0000, 0x0A, 0x0401060308000000, UINT32) \
    ROW(YTOsiz, 0x0000, 0x0A, 0x0401060309000000, UINT32) \
    ROW(Csiz, 0x0000, 0x0A, 0x040106030A000000, UINT16) \
    ROW(PictureComponentSizing, 0x0000, 0x0A, 0x040106030B000000, SIZINGS) \
    ROW(CodingStyleDefault, 0x0000, 0x0A, 0x040106030C000000, BYTES) \
    ROW(QuantizationDefault, 0x0000, 0x0A, 0x040106030D000000, BYTES) \
    ROW(J2CLayout, 0x0000, 0x0E, 0x040106030E000000, COMPONENTS) \
    ROW(J2KExtendedCapabilities, 0x0000, 0x0E, 0x040106030F000000, CAPABILITIES) \
    /* These describe sound, and label its channels (ST 377-4). */ \
    ROW(AudioSampleRate, 0x3D03, 0x05, 0x0402030101010000, RATIO) \
    ROW(Locked, 0x3D02, 0x04, 0x0402030104000000, BOOLEAN) \
    ROW(ChannelCount, 0x3D07, 0x05, 0x0402010104000000, UINT32) \
    ROW(QuantizationBits, 0x3D01, 0x04, 0x0402030304000000, UINT32) \
    ROW(SoundCompression, 0x3D06, 0x02, 0x0402040200000000, LABEL) \
    ROW(BlockAlign, 0x3D0A, 0x05, 0x0402030201000000, UINT16) \
    ROW(AverageBytesPerSecond, 0x3D09, 0x05, 0x0402030305000000, UINT32) \
    ROW(ChannelAssignment, 0x3D32, 0x07, 0x0402010105000000, LABEL) \
    ROW(MCALabelDictionaryID, 0x0000, 0x0E, 0x0103070101000000, LABEL) \
    ROW(MCALinkID, 0x0000, 0x0E, 0x0103070105000000, ID) \
    ROW(MCATagSymbol, 0x0000, 0x0E, 0x0103070102000000, TEXT) \
    ROW(MCATagName, 0x0000, 0x0E, 0x0103070103000000, TEXT) \
    ROW(MCAChannelID, 0x0000, 0x0E, 0x0103040A00000000, UINT32) \
    ROW(SoundfieldGroupLinkID, 0x0000, 0x0E, 0x0103070106000000, ID) \
    ROW(MCATitle, 0x0000, 0x0E, 0x0105100000000000, TEXT) \
    ROW(MCATitleVersion, 0x0000, 0x0E, 0x0105110000000000, TEXT) \
    ROW(MCAAudioContentKind, 0x0000, 0x0E, 0x0302010220000000, TEXT) \
    ROW(MCAAudioElementKind, 0x0000, 0x0E, 0x0302010221000000, TEXT) \
    ROW(RFC5646SpokenLanguage, 0x0000, 0x0D, 0x0301010203150000, ASCII) \
    /* A segment of an index has these. */ \
    ROW(IndexEditRate, 0x3F0B, 0x05, 0x0530040600000000, RATIO) \
    ROW(IndexStartPosition, 0x3F0C, 0x05, 0x07020103010A0000, UINT64) \
    ROW(IndexDuration, 0x3F0D, 0x05, 0x0702020101020000, UINT64) \
    ROW(EditUnitByteCount, 0x3F05, 0x04, 0x0406020100000000, UINT32) \
    ROW(SliceCount, 0x3F08, 0x04, 0x0404040101000000, UINT8) \
    ROW(PositionTableCount, 0x3F0E, 0x05, 0x0404040107000000, UINT8) \
    ROW(DeltaEntryArray, 0x3F09, 0x05, 0x0404040106000000, BYTES) \
    ROW(IndexEntryArray, 0x3F0A, 0x05, 0x0404040205000000, BYTES)

#define KEY_NAME(name, ...) KEY_##name,
enum key { KEY_UNKNOWN, MXF_KEYS(KEY_NAME) KEYS };

#define ITEM_NAME(name, ...) ITEM_##name,
enum item { ITEM_UNKNOWN, MXF_ITEMS(ITEM_NAME) ITEMS };

/* clang-format on */

enum item_type {
    AS_UINT8,
    AS_UINT16,
    AS_UINT32,
    AS_UINT64,
    AS_BOOLEAN,
    AS_FRAME_LAYOUT, /* This and the next three are one byte, which names a choice. */
    AS_FIELD,
    AS_SITING,
    AS_DIRECTION,
    AS_RATIO,
    AS_LABEL,
    AS_ID,
    AS_OWNED,      /* This is the ID of a set that belongs to this one. */
    AS_OWNED_LIST, /* This is a batch of such IDs. */
    AS_TIME,
    AS_TEXT, /* This is UTF-16. */
    AS_ASCII,
    AS_BYTES,
    AS_LINES,        /* This is a batch of 32-bit numbers. */
    AS_PRIMARY,      /* This is x and y, of 16 bits each. */
    AS_PRIMARIES,    /* This is three of those. */
    AS_COMPONENTS,   /* This is eight pairs of a letter and a depth. */
    AS_SIZINGS,      /* This is a batch of SIZ's three bytes for a component. */
    AS_CAPABILITIES, /* This is Pcap, and a batch of Ccap. */
};

struct item_row {
    const char *name;
    struct ul ul;
    guint16 tag;
    enum item_type type;
};

struct ul ul_read(const guint8 *data);
void ul_write(guint8 *to, struct ul ul);

/* Compares the first `size` bytes, but for the eighth, which is only a register's version. */
gboolean ul_starts_like(struct ul ul, enum key key, guint size);

struct ul key_ul(enum key key);
const char *key_name(enum key key);

/* Finds a whole UL, of any version, or gives KEY_UNKNOWN. */
enum key key_find(struct ul ul);

const struct item_row *item_row(enum item item);

/* These give ITEM_UNKNOWN if there is no such item. */
enum item item_find(struct ul ul);
enum item item_find_tag(guint16 tag);
