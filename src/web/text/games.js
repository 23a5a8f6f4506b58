// The built-in games by the names in their rules: a title, and a line about each, in English and Chinese.

/** @type {Map<string, { title: string[], about: string[] }>} */
export const GAMES = new Map(Object.entries({
  duobao: {
    title: ['Lianhuan Duobao', '连环夺宝'],
    about: ['Clear groups of gems, drill through three levels of bricks, and hunt for the Dragon Ball.', '消除相连的宝石，用钻头打通三关砖墙，最后进入龙珠探宝。'],
  },
  even: {
    title: ['Even Odds', '均等宝石'],
    about: ['Duobao’s boards with five equally likely gems, and no drills.', '连环夺宝的盘面，五种宝石概率相同，没有钻头。'],
  },
  match3: {
    title: ['Three in a Row', '三连消'],
    about: ['Three or more alike in a row or column win, and the gems fall by themselves.', '横竖连成三颗或以上即中奖，宝石自动落下。'],
  },
  swap: {
    title: ['Gem Swap', '交换消除'],
    about: ['You make the moves: swap two neighbours to line up three or more alike.', '由你来走：互换相邻的宝石，使三颗或以上连成一线。'],
  },
  wilds: {
    title: ['Wild Clusters', '百搭连消'],
    about: ['Wilds join every cluster that they touch, and each step raises the multiplier.', '百搭可加入每个相邻的组合，每次连消都会提高倍数。'],
  },
  reels: {
    title: ['Crowns and Stones', '皇冠与顽石'],
    about: ['Crowns gather in the middle columns, and stones block the outer ones.', '皇冠多出现在中间几列，顽石则挡在两侧。'],
  },
  ways: {
    title: ['243 Ways', '243 路'],
    about: ['Match gems from the left on five reels, with higher multipliers in free spins.', '五条卷轴从左起连中即赢，免费旋转中倍数更高。'],
  },
  orbs: {
    title: ['Multiplier Orbs', '倍数宝珠'],
    about: ['Eight alike win anywhere on the board, and orbs multiply the win.', '盘面任意位置出现八颗同种宝石即中奖，宝珠可使奖金加倍。'],
  },
  hotspots: {
    title: ['Hot Spots', '热点格子'],
    about: ['A cell that wins again and again doubles its multiplier each time.', '同一格反复中奖，其倍数每次翻倍。'],
  },
  gilded: {
    title: ['Gilded Ways', '鎏金之路'],
    about: ['A gold gem that wins stays on the board as a wild.', '金色宝石中奖后变成百搭，留在盘面上。'],
  },
  canyon: {
    title: ['Canyon', '宝石峡谷'],
    about: ['Each spin has columns of other heights, under a reel that runs across.', '每次旋转各列高度都不同，上方还有一条横向卷轴。'],
  },
  fuse: {
    title: ['Short Fuse', '连环爆破'],
    about: ['A large cluster leaves a wild bomb, which blasts its neighbours when it wins.', '大组合会留下百搭炸弹，炸弹中奖时会炸掉周围的宝石。'],
  },
}));
